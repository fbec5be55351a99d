#!/usr/bin/env bash
# Makes the files beside it with OpenSSL 3. They are public test material: never trust these keys.
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
password='pass:pässword'

# issue NAME DAYS KEY [FLAGS...] leaves NAME.crt and NAME.key in the work folder.
issue() {
  openssl req -x509 -subj "/CN=aztoken public test $1" -days "$2" -newkey "$3" -nodes \
    -keyout "$work/$1.key" -out "$work/$1.crt" "${@:4}" 2> /dev/null
}
label() { echo 'Public test material: never trust this key.'; cat "$@"; }
pfx() { openssl pkcs12 -export -in app.pem -certfile issuers.crt -out "$1" -passout "${@:2}"; }

issue root 36500 ec -pkeyopt ec_paramgen_curve:P-256
issue issuer 36500 rsa:2048 -CA "$work/root.crt" -CAkey "$work/root.key"
issue app 36500 rsa:2048 -CA "$work/issuer.crt" -CAkey "$work/issuer.key"
issue other 36500 rsa:4096
issue short 36500 rsa:1024

label "$work/app.key" "$work/app.crt" > app.pem
label "$work/root.crt" "$work/issuer.crt" > issuers.crt
label "$work/other.key" "$work/other.crt" > other.pem
label "$work/short.key" "$work/short.crt" > short.pem
label "$work/root.key" "$work/root.crt" > ec.pem
openssl rsa -in app.pem -traditional | label > pkcs1.key
openssl rsa -in app.pem -traditional -aes256 -passout "$password" | label > dek-info.key
openssl pkcs8 -topk8 -in app.pem -passout "$password" | label > aes.key
openssl pkcs8 -topk8 -in app.pem -passout "$password" -v2 des3 -v2prf hmacWithSHA1 | label > des.key
openssl pkcs8 -topk8 -in app.pem -passout "$password" -scrypt | label > scrypt.key
openssl pkcs8 -topk8 -in app.pem -passout "$password" -iter 1000001 | label > slow.key
pfx modern.pfx "$password"
pfx legacy.pfx "$password" -legacy
pfx sha512.pfx "$password" -macalg sha512 -keypbe aes-128-cbc -certpbe PBE-SHA1-RC2-128 -legacy -nomaciter
pfx emoji.pfx 'pass:🔑' -legacy -macalg sha384
pfx modern-empty.pfx pass:
pfx legacy-empty.pfx pass: -legacy
pfx plain.pfx pass: -keypbe NONE -certpbe NONE -nomac
pfx slow.pfx "$password" -iter 1000001 -keypbe NONE -certpbe NONE

# The app's key again, in a certificate that expired in 2021.
touch "$work/index"
printf '[ca]\ndefault_ca=a\n[a]\ndatabase=%s/index\nserial=%s/serial\npolicy=p\n[p]\nCN=supplied\n' "$work" "$work" > "$work/config"
openssl req -new -key app.pem -subj '/CN=aztoken public test expired' -out "$work/request"
openssl ca -batch -config "$work/config" -selfsign -keyfile app.pem -in "$work/request" -md sha256 -rand_serial \
  -outdir "$work" -notext -startdate 200101000000Z -enddate 210203040506Z 2> /dev/null | label > expired.crt

# An empty password without its terminator, which `openssl pkcs12` cannot write: only the MAC differs.
pfx "$work/terminated.pfx" pass: -keypbe NONE -certpbe NONE
python3 - "$work/terminated.pfx" > unterminated.pfx << 'END'
import hashlib, hmac, sys
pfx = open(sys.argv[1], "rb").read()
body, key = pfx[30 : 30 + int.from_bytes(pfx[28:30], "big")], b"\3" * 64 + pfx[-12:-4] * 8
for _ in range(2048):
    key = hashlib.sha256(key).digest()
sys.stdout.buffer.write(pfx[:-46] + hmac.digest(key, body, "sha256") + pfx[-14:])
END
