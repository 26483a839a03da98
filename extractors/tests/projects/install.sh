#!/usr/bin/env bash
# Installs the runners that make-fixtures.sh and the tests need, the linters and the Python package's
# libraries, on Debian 12 with Rust, Python and Node. What is not Debian's goes to the folder that
# tools.sh names. Whatever is there already is kept.
set -euo pipefail
source "$(dirname "$0")/tools.sh"

debian=(
    maven libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java junit4 junit5
    default-jdk-headless ant ant-optional testng gradle cmake make g++ libgtest-dev
    nunit-console libnunit-cil-dev mono-mcs python3-venv python3-nose golang-go gotestsum
    ruby ruby-rspec ruby-rspec-junit-formatter ruby-minitest git libjacoco-java phpunit bats perl
)

from_debian() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

from_pypi() { python3 -m venv "$1" && "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"; }

from_npm() { npm install --loglevel error --no-audit --no-fund --ignore-scripts --prefix "$@"; }

from_conda() {
    if ! command -v micromamba >/dev/null; then
        echo "Installing ${*:2} needs micromamba, which is not on PATH. Install it and run this again." >&2
        return 1
    fi
    micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# PyPI's PyTorch for Linux brings gigabytes of CUDA with it.
with_pytorch() {
    from_conda "$1" python=3.13 pip "pytorch=$2=cpu_generic*"
    "$1/bin/pip" install --quiet --disable-pip-version-check --root-user-action ignore --no-compile "${@:3}"
}

# provide FOLDER INSTALLER ARGUMENT...: fills a folder, unless the same arguments have filled it.
provide() {
    local folder=$tools/$1
    [[ $(cat "$folder/.installed" 2>/dev/null) != "$*" ]] || return 0
    rm -rf "$folder"
    "$2" "$folder" "${@:3}"
    echo "$*" >"$folder/.installed"
}

mkdir -p "$tools"
from_debian "${debian[@]}"
provide python from_pypi pytest==9.2.0 pytest-xdist==3.9.0 pytest-rerunfailures==16.7 ruff==0.17.8 mypy==2.5.0 \
    check-jsonschema==0.40.0 pytest-cov==7.1.0 coverage==7.18.1
# With plugins that have rules of their own for the order.
provide pytest-plugins from_pypi pytest==9.2.0 pytest-cov==7.1.0 django==5.2.20 pytest-django==4.14.0 pytest-dependency==0.6.1
# These take an order otherwise than the versions above.
provide old-pytest from_pypi pytest==7.4.4
provide new-cmake from_pypi cmake==4.4.4
# These run tests again, or in several environments.
provide retry-plugins from_pypi pytest==9.2.0 pytest-retry==1.7.0 flaky==3.8.1 tox==4.71.1 nox==2026.12.24
provide old-tox from_pypi tox==3.28.0
provide node from_npm jest@30.5.2 jest-junit@17.0.0 mocha@12.0.3
provide conda from_conda go-nocgo=1.26.3 python=3.13 dotnet-sdk=10.0.401 cargo-nextest=0.9.132
# For their JUnit XML. Playwright's tests open no browser.
provide python-reporters from_pypi pytest==9.2.0 flaky==3.8.1 unittest-xml-reporting==4.0.0 nose2==0.16.0
provide playwright from_npm @playwright/test@1.66.1
provide vitest from_npm vitest@4.1.12
provide old-vitest from_npm vitest@1.6.1
provide tap from_npm tape@5.12.0
# Karma runs its tests in jsdom, so it needs no browser.
provide karma from_npm karma@6.4.4 karma-jasmine@5.1.0 jasmine@5.13.0 karma-jsdom-launcher@22.0.0 jsdom@26.1.0 \
    karma-spec-reporter@0.0.37 karma-mocha-reporter@2.2.5 karma-junit-reporter@2.0.1
# For Allure's files and CTRF.
provide python-json-reporters from_pypi pytest==9.2.0 pytest-rerunfailures==16.7 allure-pytest==2.16.2 \
    pytest-json-ctrf==0.6.1
provide json-reporters from_npm allure-commandline@2.46.2 allure-playwright@3.15.0 \
    playwright-ctrf-json-reporter@0.0.29 jest-ctrf-json-reporter@0.0.11 @playwright/test@1.66.1
provide monorepo from_npm turbo@2.11.19 pnpm@12.31.0
provide catch2 from_conda catch2=3.16.0
provide python3.9 from_conda python=3.9
provide linters from_conda actionlint=1.7.12 shellcheck=0.11.0
# For the Python package.
provide learners with_pytorch 2.10.0 maturin==1.17.3 pytest==9.2.0 mypy==2.5.0 numpy==2.5.4 pyarrow==27.0.0 \
    lightgbm==4.7.0 xgboost-cpu==3.4.1 catboost==1.2.10 scikit-learn==1.10.0 gymnasium==1.4.0 \
    stable-baselines3==2.9.2 sb3-contrib==2.9.2 distributed==2026.11.0 pandas==3.1.2 polars==2.2.0 duckdb==2.0.1
# Older readers of our Parquet files than those. COLEMAN 3.2.0 pins this Polars.
provide old-readers from_pypi --no-compile polars==1.39.3 pyarrow==14.0.2 numpy==1.26.4 duckdb==1.0.0
# Gradle runs on Debian's Java.
provide gradle from_conda --no-deps gradle=9.3.1
