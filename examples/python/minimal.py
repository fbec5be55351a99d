#!/usr/bin/env python3
"""Gets a token for the identity in the environment."""

import sys
import time

import aztoken

try:
    credential = aztoken.Credential.from_env()
    token = credential.get_token(credential.scope_for("resource_manager"))
except aztoken.Error as error:
    sys.exit(f"{error.message}\nhint: {error.hint}")
print(f"{credential.source} gave a token for {token.expires_on - time.time():.0f} s")
