require "net/sftp"

remote = ENV["R"]
Net::SSH.start("127.0.0.1", "me", port: ENV["PORT"].to_i, keys: ["key"], config: false, non_interactive: true, verify_host_key: :never) do |client|
  puts client.exec!("echo ran")
  client.sftp.upload!("file", "#{remote}/file")
  client.sftp.download!("#{remote}/file", "back")
end
