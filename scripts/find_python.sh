#!/bin/sh
# Print the path of the Python version in .python-version. If it is not installed, get it through uv.
set -eu
version=$(cat .python-version)
"python$version" -c 'import sys; print(sys.executable)' 2>/dev/null && exit

if ! command -v uv >/dev/null; then
  echo "Installing uv in .tools, to get Python $version..." >&2
  python3 -m venv .tools/uv
  .tools/uv/bin/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv >&2
  PATH="$PWD/.tools/uv/bin:$PATH"
fi
uv python find --system --no-project "$version" 2>/dev/null && exit
export UV_PYTHON_INSTALL_DIR="$PWD/.tools/python"
uv python install --no-bin "$version" >&2
uv python find --system --no-project "$version"
