#!/usr/bin/env bash
# Builds a Go program for each platform, without cgo, and runs it where this machine can.
source "$SOURCE/bindings/c/tests/common.sh"
PATH=$PATH:/usr/sbin
keys=$SOURCE/tests/emulator/test-keys

for platform in linux/{amd64,arm64,arm,ppc64le,s390x} darwin/arm64 windows/amd64; do
  CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} \
    go build -C "$SOURCE/tests/go" -buildvcs=false -o "$PWD/${platform/\//-}" .
done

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
