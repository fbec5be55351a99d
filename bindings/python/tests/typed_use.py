"""mypy checks that the credentials fit azure-core's protocols. Nothing runs this."""

from azure.core.credentials import SupportsTokenInfo, TokenCredential
from azure.core.credentials_async import AsyncSupportsTokenInfo, AsyncTokenCredential

import aztoken

token: TokenCredential = aztoken.Credential()
info: SupportsTokenInfo = aztoken.Credential.from_env()
async_token: AsyncTokenCredential = aztoken.aio.Credential()
async_info: AsyncSupportsTokenInfo = aztoken.aio.Credential.from_env()
