import os

import paramiko

remote = os.environ["R"]
client = paramiko.SSHClient()
client.set_missing_host_key_policy(paramiko.AutoAddPolicy())
client.connect("127.0.0.1", int(os.environ["PORT"]), "me", key_filename="key", allow_agent=False)
print(client.exec_command("echo ran")[1].read().decode())
sftp = client.open_sftp()
sftp.put("file", remote + "/file")
sftp.symlink("file", remote + "/link")
sftp.get(remote + "/link", "back")
client.close()
