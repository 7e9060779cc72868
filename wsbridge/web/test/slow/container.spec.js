import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "../e2e/fixtures.js";
import { run } from "../e2e/server.js";

const MAKE_ROOT = `mkdir -p $0/bin $0/etc; cp "$(command -v busybox)" $0/bin; touch $0/inside
  for name in $(busybox --list); do [ -e $0/bin/$name ] || ln -s busybox $0/bin/$name; done
  echo root:x:0:0::/:/bin/sh >$0/etc/passwd`;

/** Runs BusyBox as "box" under a real Podman, which keeps all it knows beside the server. Returns what removes it. */
async function startContainer(server) {
  const file = (name) => join(server.directory, name);
  const settings = {
    CONTAINERS_STORAGE_CONF: `[storage]\ndriver = 'vfs'\ngraphroot = '${file("graph")}'\nrunroot = '${file("run")}'`,
    CONTAINERS_CONF: `[engine]\nruntime = 'runc'\ncgroup_manager = 'cgroupfs'\nevents_logger = 'none'\ntmp_dir = '${file("tmp")}'`,
  };
  for (const [variable, text] of Object.entries(settings)) {
    writeFileSync(file(variable), text);
    server.env[variable] = file(variable);
  }
  await run("sh", ["-ec", MAKE_ROOT, file("root")]);
  const podman = (...args) => run("podman", args, { env: server.env });
  const limits = ["--network=none", "--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"];
  await podman("run", "--detach", "--name=box", "--env=PATH=/bin", ...limits, "--rootfs", file("root"), "sleep", "600");
  return () => podman("rm", "--force", "--time=0", "box");
}

test("a container's split and paired terminal are in the container", async ({ app, server }) => {
  await server.kill("SIGTERM");
  const removeContainer = await startContainer(server);
  try {
    await server.start();
    await app.open(await server.session("boxed", "--container=box"));
    for (const [index, key] of ["D", "Backquote"].entries()) {
      await app.shortcut(key);
      await app.run("test -e /inside; echo outside=$?");
      await expect(app.panes).toHaveCount(index + 2);
      await expect(app.screen).toContainText("outside=0");
    }
  } finally {
    await removeContainer();
  }
});
