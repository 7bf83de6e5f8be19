"""`python -m tests.services.sftp_server PORT DIRECTORY`: a server for the user test:test."""

import asyncio
import sys
from functools import partial

import asyncssh


class Server(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def validate_password(self, username, password):
        return username == password == "test"


async def serve(port, directory):
    server = await asyncssh.listen(
        "127.0.0.1",
        int(port),
        server_factory=Server,
        server_host_keys=[asyncssh.generate_private_key("ssh-ed25519")],
        sftp_factory=partial(asyncssh.SFTPServer, chroot=directory.encode()),
        gss_host=None,
    )
    await server.wait_closed()


if __name__ == "__main__":
    asyncio.run(serve(*sys.argv[1:]))
