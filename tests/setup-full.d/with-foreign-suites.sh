#!/bin/sh
# Fetches the test suites that tests/foreign/run.py runs into build/foreign, and makes build/foreign/venv: the
# environment of torch.sh, with JAX and what those suites import. The name sorts after torch.sh, which it needs.
#
# PyTorch has no source distribution, so its tests come from Debian 13's source package, through an apt state of
# its own. The system's sources and lists stay as they are.
set -eu

folder=$PWD/build/foreign
torch_python=${RLS_TORCH_PYTHON:-$PWD/build/torch/bin/python}
stamp=$({ "$torch_python" -m pip freeze --disable-pip-version-check && cat "$0" tests/foreign/requirements.txt; } | cksum)
[ "$(cat "$folder/.complete" 2>/dev/null)" != "$stamp" ] || exit 0

keyring=/usr/share/keyrings/debian-archive-keyring.gpg
if ! command -v apt-get >/dev/null || [ ! -e $keyring ]; then
    echo "with-foreign-suites.sh: needs apt-get and the package debian-archive-keyring." >&2
    exit 1
fi
mirror=${RLS_DEBIAN_MIRROR:-$(apt-get indextargets --no-release-info --format "\$(REPO_URI)" | grep -m 1 '/debian/$' || true)}
if [ -z "$mirror" ]; then
    echo "with-foreign-suites.sh: apt knows no mirror of Debian; name one in RLS_DEBIAN_MIRROR." >&2
    exit 1
fi

rm -rf "$folder/downloads" "$folder/gymnasium" "$folder/sb3" "$folder/torch"
mkdir -p "$folder/downloads/lists/partial" "$folder/gymnasium" "$folder/sb3" "$folder/torch"
"$torch_python" -m venv --system-site-packages "$folder/venv"
"$folder/venv/bin/pip" install --quiet --disable-pip-version-check -r tests/foreign/requirements.txt

cd "$folder/downloads"
for name in gymnasium stable-baselines3; do
    version=$("$torch_python" -c "import importlib.metadata as m; print(m.version('$name'))")
    ../venv/bin/pip download --quiet --disable-pip-version-check --no-deps --no-binary "$name" "$name==$version"
done
echo "deb-src [signed-by=$keyring] $mirror trixie main" >sources.list
set -- -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User=root
apt-get "$@" update
apt-get "$@" source --download-only pytorch >/dev/null

tar -xf gymnasium-*.tar.gz -C ../gymnasium --strip-components 1
tar -xf stable_baselines3-*.tar.gz -C ../sb3 --strip-components 1 --wildcards '*/tests' '*/pyproject.toml'
tar -xf pytorch_*.orig.tar.* -C ../torch --strip-components 2 --wildcards --no-wildcards-match-slash '*/test'
cd ..
rm -r downloads
echo "$stamp" >.complete
