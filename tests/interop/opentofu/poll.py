"""Ask for a token as the providers do until it is refused, and print each `expires_in`."""

import json
import os
import sys
import time
import urllib.error
import urllib.parse
import urllib.request

if __name__ == "__main__":
    query = urllib.parse.urlencode({"api-version": "2018-02-01", "resource": sys.argv[1]})
    url = f"{os.environ['ARM_MSI_ENDPOINT']}?{query}"
    request = urllib.request.Request(url, headers={"Metadata": "true"})
    try:
        while True:
            with urllib.request.urlopen(request, timeout=60) as reply:
                sys.stdout.write(f"{json.load(reply)['expires_in']}\n")
            time.sleep(0.05)
    except urllib.error.HTTPError as refusal:
        sys.stderr.write(refusal.read().decode())
