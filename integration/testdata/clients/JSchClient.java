import com.jcraft.jsch.ChannelExec;
import com.jcraft.jsch.ChannelSftp;
import com.jcraft.jsch.JSch;

public class JSchClient {
    public static void main(String[] args) throws Exception {
        var remote = System.getenv("R");
        var jsch = new JSch();
        jsch.addIdentity("key");
        var client = jsch.getSession("me", "127.0.0.1", Integer.parseInt(System.getenv("PORT")));
        client.setConfig("StrictHostKeyChecking", "no");
        client.setDaemonThread(true);
        client.connect();
        var command = (ChannelExec) client.openChannel("exec");
        command.setCommand("echo ran");
        var output = command.getInputStream();
        command.connect();
        output.transferTo(System.out);
        var sftp = (ChannelSftp) client.openChannel("sftp");
        sftp.connect();
        sftp.put("file", remote + "/file");
        sftp.symlink("file", remote + "/link");
        sftp.get(remote + "/link", "back");
        client.disconnect();
    }
}
