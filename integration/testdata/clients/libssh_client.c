#include <fcntl.h>
#include <libssh/sftp.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(condition) ((condition) ? 0 : (fprintf(stderr, "%s: %s\n", #condition, ssh_get_error(client)), exit(1), 0))

int main(void) {
	char data[16384], file[4096], link[4096];
	ssize_t n;
	snprintf(file, sizeof file, "%s/file", getenv("R"));
	snprintf(link, sizeof link, "%s/link", getenv("R"));

	ssh_session client = ssh_new();
	ssh_key key;
	ssh_options_set(client, SSH_OPTIONS_HOST, "127.0.0.1");
	ssh_options_set(client, SSH_OPTIONS_PORT_STR, getenv("PORT"));
	ssh_options_parse_config(client, "/dev/null");
	MUST(ssh_connect(client) == SSH_OK);
	MUST(ssh_pki_import_privkey_file("key", NULL, NULL, NULL, &key) == SSH_OK);
	MUST(ssh_userauth_publickey(client, NULL, key) == SSH_AUTH_SUCCESS);

	ssh_channel channel = ssh_channel_new(client);
	MUST(ssh_channel_open_session(channel) == SSH_OK && ssh_channel_request_exec(channel, "echo ran") == SSH_OK);
	while ((n = ssh_channel_read(channel, data, sizeof data, 0)) > 0) fwrite(data, 1, n, stdout);

	sftp_session sftp = sftp_new(client);
	MUST(sftp && sftp_init(sftp) == SSH_OK);
	FILE *local = fopen("file", "r");
	sftp_file remote = sftp_open(sftp, file, O_WRONLY | O_CREAT, 0600);
	MUST(remote);
	while ((n = fread(data, 1, sizeof data, local)) > 0) MUST(sftp_write(remote, data, n) == n);
	MUST(sftp_close(remote) == SSH_OK && sftp_symlink(sftp, "file", link) == SSH_OK);
	local = fopen("back", "w");
	MUST(remote = sftp_open(sftp, link, O_RDONLY, 0));
	while ((n = sftp_read(remote, data, sizeof data)) > 0) fwrite(data, 1, n, local);
	return 0;
}
