# A tag such as v0.1.0 makes a draft release, with a binary and a wheel for each system.
name: Release

on:
  push:
    tags: ["v*"]
  # A manual run builds and tests the files, but makes no release.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Use the oldest images, since a binary needs a C library at least as new as its build's.
          - { os: ubuntu-22.04, system: linux-x86_64 }
          - { os: ubuntu-22.04-arm, system: linux-aarch64 }
          - { os: macos-15, system: macos-aarch64 }
          - { os: windows-2022, system: windows-x86_64 }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # Replace the symlink with a copy: Windows checks it out as a file with the target's path.
      - run: cp LICENSE python/LICENSE.copy && mv python/LICENSE.copy python/LICENSE
      - name: Build, try and pack the binary
        env:
          SYSTEM: ${{ matrix.system }}
        run: ci/pack.sh "$SYSTEM" dist
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --profile dist --manifest-path python/Cargo.toml --out wheels
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          python -m pip install wheels/*.whl
          failfirst mine datasets/sample --out "$RUNNER_TEMP/by-wheel"
          cp wheels/*.whl dist
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.system }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # The tag must be the version that was built.
          test -f "failfirst-${GITHUB_REF_NAME#v}-linux-x86_64.tar.gz"
          sha256sum failfirst-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes failfirst-* SHA256SUMS
