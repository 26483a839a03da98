#!/usr/bin/env bash
# Makes a release archive: builds failfirst, tries it on the sample dataset, and packs it with its
# shell completions. Usage: ci/pack.sh SYSTEM FOLDER
set -euo pipefail
system=$1 folder=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo install --locked --no-track --profile dist --path . --root "$scratch"
failfirst=$scratch/bin/failfirst
"$failfirst" mine datasets/sample --out "$scratch/out"

name=$("$failfirst" --version | tr ' ' -)-$system
mkdir -p "$scratch/$name/completions" "$folder"
cp "$scratch"/bin/* LICENSE README.md CHANGELOG.md "$scratch/$name"
for pair in bash:failfirst.bash zsh:_failfirst fish:failfirst.fish powershell:failfirst.ps1; do
    "$failfirst" completions "${pair%:*}" >"$scratch/$name/completions/${pair#*:}"
done
tar -C "$scratch" -czf "$folder/$name.tar.gz" "$name"
