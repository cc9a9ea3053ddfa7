#!/bin/sh
# Unpacks the distribution's Slurm and MUNGE into build/slurm. Installing them would add system users, and
# services that start now and at every boot. The libraries that they need are in tests/packages-full.txt.
set -eu

[ ! -d build/slurm ] || exit 0
if ! command -v apt-get >/dev/null; then
    echo "slurm.sh: this is not Debian or Ubuntu: put Slurm and MUNGE under build/slurm/usr yourself." >&2
    exit 1
fi
rm -rf build/slurm.partial
mkdir -p build/slurm.partial
cd build/slurm.partial
apt-get download -qq -o APT::Sandbox::User=root munge slurm-client slurm-wlm-basic-plugins slurmctld slurmd
for package in *.deb; do
    dpkg-deb --extract "$package" .
    rm "$package"
done
cd ..
mv slurm.partial slurm
