RSpec.configure { |config| config.example_status_persistence_file_path = 'tried-examples' }

describe 'Cart' do
  it('is steady') { nil }
  it('needs a second try') { File.exist?('tried') || (File.write('tried', '') && raise('first try')) }
end
