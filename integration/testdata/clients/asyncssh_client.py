import asyncio
import os

import asyncssh


async def main():
    remote = os.environ["R"]
    async with asyncssh.connect("127.0.0.1", int(os.environ["PORT"]), client_keys=["key"], known_hosts=None) as client:
        print((await client.run("echo ran")).stdout)
        sftp = await client.start_sftp_client()
        await sftp.put("file", remote + "/file")
        await sftp.symlink("file", remote + "/link")
        await sftp.get(remote + "/link", "back", follow_symlinks=True)


asyncio.run(main())
