#!/usr/bin/env python3
"""Gets the tokens for several services of the configured cloud side by side, with asyncio."""

import asyncio

import aztoken

SERVICES = ("resource_manager", "key_vault", "graph")


async def main() -> None:
    async with aztoken.aio.Credential.from_env() as credential:
        calls = (credential.get_token_info(credential.scope_for(name)) for name in SERVICES)
        for name, token in zip(SERVICES, await asyncio.gather(*calls), strict=True):
            print(name, token)


asyncio.run(main())
