// What the server sends.

/** @typedef {{cols: number, rows: number}} Size */

/** @typedef {{id: string, name: string, door: string, read_only: boolean, since: string}} Viewer */

/**
 * @typedef {object} Attention the mark of a session that needs someone
 * @property {"waiting" | "finished" | "exited" | "notification" | "bell"} reason
 * @property {string} message the question, the command and its status, or what the program said
 * @property {string} time
 */

/**
 * @typedef {object} SessionInfo
 * @property {string} id for a host's session, HOST/ID
 * @property {string} name
 * @property {string} host empty for the server's own
 * @property {boolean} [offline] whether its host is; the rest is then as that last said
 * @property {"running" | "exited" | "archived"} state
 * @property {"working" | "waiting" | "idle" | "exited"} status
 * @property {Attention | null} attention
 * @property {number | null} exit_code
 * @property {string} command
 * @property {string} foreground the program that has the terminal; empty after the exit, and in a container
 * @property {string} cwd
 * @property {string} title
 * @property {Viewer[]} viewers
 * @property {string} listed_at which orders the list
 * @property {string[]} [earlier] the ids that it had before restarts, the latest first
 * @property {string} last_activity
 * @property {number} offset how much it has printed
 * @property {boolean} recording
 * @property {boolean} recorded whether it has a recording, even one that was cut short
 * @property {boolean} sandbox
 * @property {string} container
 * @property {string} paired_with the session whose paired terminal this is
 */

/**
 * @typedef {object} Host a machine that has joined this server, or has a token to
 * @property {string} name
 * @property {boolean} online
 * @property {string | null} last_seen null if it has never joined
 * @property {boolean} read_only whether it lets this server's users only watch
 */

/**
 * @typedef {object} SessionEvent
 * @property {"created" | "updated" | "exited" | "removed" | "bell" | "notification" | "attention"} type
 * @property {string} id
 * @property {SessionInfo} session
 * @property {string} [message]
 * @property {string} [successor] of a removed session, the one whose "created" comes next
 */

/**
 * @typedef {object} Hit a line that `search` has found
 * @property {string} id its session's
 * @property {string} name
 * @property {string} line
 * @property {number} offset
 * @property {string} time
 */

/**
 * @typedef {object} ShellCommand
 * @property {string} command
 * @property {string} cwd
 * @property {string} started_at
 * @property {number} seconds
 * @property {number | null} exit_code null while it runs, or if the shell did not say
 * @property {number} since the offset at which its output begins; its prompt is the line before
 * @property {number} until
 */

/** @typedef {"row" | "column"} Direction a row's children are side by side */
/** @typedef {{split: Direction, children: (Tree & {size: number})[]}} Split the sizes add up to 1 */
/** @typedef {{session: string} | Split} Tree a layout */

/** @typedef {"type" | "create" | "manage" | "share" | "files" | "host"} Permission */

/**
 * @typedef {object} Identity
 * @property {string} name
 * @property {"owner" | "watcher" | "guest"} role
 * @property {string} version
 * @property {boolean} own_sessions whether the user can have sessions on the server itself, and not only on its hosts
 * @property {boolean} person whether they have a company login
 * @property {string} user_home
 * @property {string} ssh the start of a command that reaches this server
 * @property {Record<Permission, boolean>} can
 */

export {};
