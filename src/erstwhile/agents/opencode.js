// Connects OpenCode to erstwhile. `erstwhile setup opencode` writes this file, and `--remove` deletes it.
import { execFile } from "node:child_process";

const SETTINGS = {};

const hook = SETTINGS.hooks.all[0].hooks[0];
const server = SETTINGS.mcpServers.erstwhile;

// One event in, as Claude Code would word it, and the text for the model out. It never fails.
function run(event) {
  return new Promise((done) => {
    const child = execFile(hook.command, hook.args, { timeout: hook.timeout * 1000, windowsHide: true }, (_, output) =>
      done(output),
    );
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput.additionalContext)
    .catch(() => "");
}

const spoken = (parts) => parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
const noteTyped = (part, typed) => (part.metadata = { ...part.metadata, erstwhile: { typed } });

export const Erstwhile = async ({ client, directory }) => {
  const sessions = new Map();
  const notes = new Map();
  let last = Promise.resolve();

  // Events go out one at a time, since OpenCode does not wait for those of its bus.
  const send = (name, id, fields) =>
    (last = last.then(async () => {
      const delegate = (await sessions.get(id)?.parent) && { agent_id: id, session_id: await sessions.get(id).parent };
      return run({ hook_event_name: name, session_id: id, cwd: directory, ...delegate, ...fields });
    }));
  const call = ({ tool, callID }, args) => ({ tool_name: tool, tool_use_id: callID, tool_input: args });

  return {
    config: async (config) => {
      config.mcp = { erstwhile: { type: "local", command: [server.command, ...server.args] }, ...config.mcp };
      if (server.trust && typeof config.permission !== "string") {
        const rules = Object.entries(config.permission ?? {});
        const ours = rules.filter(([name]) => name.startsWith("erstwhile"));
        // The last rule that matches wins, so the user's own rules for these tools stay last.
        const others = rules.filter((rule) => !ours.includes(rule));
        config.permission = Object.fromEntries([...others, ["erstwhile_*", "allow"], ...ours]);
      }
    },

    // A command's template and the files that it reads pass for typed text, so note what was typed in their place.
    "command.execute.before": async ({ command, arguments: given }, { parts }) => {
      spoken(parts).forEach((part, place) => noteTyped(part, place ? "" : `/${command} ${given}`.trim()));
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const shown = [];
      if (!sessions.has(sessionID)) {
        const parent = client.session.get({ path: { id: sessionID } }).then((found) => found.data?.parentID, () => {});
        sessions.set(sessionID, { parent });
        shown.push(await send("SessionStart", sessionID, { source: "startup" }));
      }
      for (const part of spoken(parts)) {
        // `opencode run` quotes its argument, and puts what was piped in under it.
        const given = process.argv.find((word) => part.text.startsWith(`"${word.replaceAll('"', '\\"')}"\n`));
        if (given) noteTyped(part, given);
      }
      shown.push(await send("UserPromptSubmit", sessionID, { parts: spoken(parts), prompt_id: message.id }));
      const text = shown.filter(Boolean).join("\n");
      if (text && parts.length) {
        const id = `${parts.at(-1).id}m`; // parts are sorted by id
        parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
      }
    },

    "tool.execute.before": async (input, { args }) => {
      if (/edit|write|patch|^task$/.test(input.tool)) {
        notes.set(input.callID, await send("PreToolUse", input.sessionID, call(input, args)));
      }
    },

    "tool.execute.after": async (input, result) => {
      if (!/edit|write|patch|^task$|^bash$|^erstwhile_/.test(input.tool)) return;
      const exit = result?.metadata?.exit;
      const tool_response = { output: result?.output, exit_code: exit, interrupted: exit === null };
      const after = await send("PostToolUse", input.sessionID, { ...call(input, input.args), tool_response });
      const text = [notes.get(input.callID), after].filter(Boolean).join("\n");
      notes.delete(input.callID);
      if (text && typeof result?.output === "string") result.output += `\n\n${text}`;
    },

    event: async ({ event: { type, properties } }) => {
      const { part, info } = properties ?? {};
      const id = properties?.sessionID ?? part?.sessionID ?? info?.sessionID;
      const session = sessions.get(id);
      if (!session) return;
      if (type === "message.updated" && info.role === "assistant") {
        session.replying = info.summary ? undefined : info.id;
      } else if (type === "message.part.updated" && part.messageID === session.replying) {
        if (part.type === "text" && part.time?.end && !part.synthetic) session.reply = part.text;
      } else if (type === "session.idle") {
        const last_assistant_message = session.reply;
        session.reply = undefined;
        await send("Stop", id, { last_assistant_message, stop_hook_active: true }); // a reply cannot be held here
      } else if (type === "session.compacted") {
        await send("PreCompact", id, {});
      }
    },

    dispose: async () => {
      await Promise.all([last, ...[...sessions.keys()].map((id) => send("SessionEnd", id, {}))]);
    },
  };
};
