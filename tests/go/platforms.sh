#!/usr/bin/env bash
# Runs the Go program that `make go-platforms` has built for each of Linux's architectures.
source "$SOURCE/bindings/c/tests/common.sh"
PATH=$PATH:/usr/sbin
keys=$SOURCE/tests/emulator/test-keys
cp "$BUILD"/../go-platforms/linux-* .

# with_certificate FILE PROGRAM...
with_certificate() {
  env -u AZURE_CLIENT_SECRET AZURE_CLIENT_CERTIFICATE_PATH="$keys/$1" "${@:2}"
}

# The root holds the program and nothing else, not even the roots.
install -D linux-amd64 root/program
prints_a_token env -u AZTOKEN_CA_FILE AZTOKEN_CA_DATA="$(< "$AZTOKEN_CA_FILE")" \
  unshare --map-root-user chroot root /program

prints_a_token env GODEBUG=fips140=only ./linux-amd64
prints_a_token with_certificate app.pem env GODEBUG=fips140=only ./linux-amd64

for program in "qemu-aarch64 linux-arm64" "qemu-arm linux-arm" "qemu-ppc64le linux-ppc64le" "qemu-s390x linux-s390x"; do
  prints_a_token $program
  prints_a_token with_certificate modern-empty.pfx $program
done
