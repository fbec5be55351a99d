"""A `token_command`: print a token for the audience asked for. Arguments: a URL and its JSON."""

import json
import os
import sys
import urllib.request

if __name__ == "__main__":
    fields = {**json.loads(sys.argv[2]), "audience": os.environ["AZTOKEN_RESOURCE"]}
    with urllib.request.urlopen(sys.argv[1], json.dumps(fields).encode(), timeout=60) as reply:
        sys.stdout.write(json.load(reply))
