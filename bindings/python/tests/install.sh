#!/usr/bin/env bash
# Installs the package in new virtual environments, from a wheel, an sdist and a git URL, and gets
# a token in each. The snippet runner supplies an empty directory, an emulator and $SOURCE.
set -euo pipefail

tools=$SOURCE/target/venv/bin
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_CACHE_DIR=1
# With the caller's CARGO_TARGET_DIR, this compiles the dependencies only once.
export MATURIN_PEP517_ARGS='--profile dev'

check() {
  python3 -m venv --without-pip "$1"
  "$tools/pip" --python "$1/bin/python" install "$2"
  "$1/bin/python" -I "$SOURCE/examples/python/services.py"
  "$1/bin/python" -I - <<'PYTHON'
import importlib.metadata, pathlib, sys
import aztoken
package = pathlib.Path(aztoken.__file__).parent
assert package.is_relative_to(sys.prefix), package
assert (package / "py.typed").exists()
assert [it.name for it in importlib.metadata.distributions()] == ["aztoken"]
PYTHON
}

"$tools/pip" wheel --wheel-dir dist "$SOURCE/bindings/python"
check wheel dist/aztoken-*-py3-none-*.whl

dist=$PWD/dist
(cd "$SOURCE/bindings/python" && "$tools/maturin" sdist --out "$dist")
check sdist dist/aztoken-*.tar.gz

# A repository of the files as they are now, since a clone would miss what is not committed.
git init --quiet repository
(cd "$SOURCE" && git ls-files -z --cached --others --exclude-standard |
  tar --create --null --ignore-failed-read --files-from -) | tar --extract --directory repository
git -C repository add --all
git -C repository -c user.name=test -c user.email=test@localhost commit --quiet --message test
check git "git+file://$PWD/repository#subdirectory=bindings/python"
