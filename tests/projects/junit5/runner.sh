source "$projects/maven/runner.sh"
