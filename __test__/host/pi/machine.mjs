// A user's machine for one test: an agent folder, copies of the host, a bot, and Pi processes.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { copyHost, isolatedEnvironment, runCommandLine } from "../../../scripts/host/checkout.mjs";
import { BOT, BotApi, USER_ID } from "./bot-api.mjs";
import { eventually, PiProcess } from "./pi-process.mjs";

const BOT_TOKEN = `${BOT.id}:token-of-the-mock`;
const QUIET_MS = 4000;
const NAMES = ["alpha", "beta", "gamma"];

function writeAgentFolder(agent, url, { profile = "default", settings = {} }) {
  const write = (name, value) => writeFileSync(join(agent, name), JSON.stringify(value));
  const bot = { botToken: BOT_TOKEN, botId: BOT.id, botUsername: BOT.username, allowedUserId: USER_ID };
  const provider = (name) => ({
    baseUrl: `${url}/${name}/v1`,
    api: "openai-completions",
    apiKey: "none",
    models: [{ id: "echo" }],
  });
  mkdirSync(agent, { recursive: true });
  write("telegram.json", { ...settings, profiles: { [profile]: bot } });
  write("models.json", { providers: Object.fromEntries(NAMES.map((name) => [name, provider(name)])) });
}

/** The Bot API's address is a constant in the host. No copy may keep the real one. */
export function pointAtMock(host) {
  const path = join(host, "lib", "telegram-api.ts");
  const parts = readFileSync(path, "utf8").split('"https://api.telegram.org"');
  expect(parts).toHaveLength(2);
  writeFileSync(path, parts.join("process.env.MOCK_BOT_API"));
}

export async function createMachine(options = {}) {
  const scratch = options.scratch ?? realpathSync(mkdtempSync(join(tmpdir(), "pi-")));
  const agent = join(scratch, "agent");
  const api = new BotApi();
  const started = [];
  onTestFinished(async () => {
    await Promise.all(started.map((pi) => pi.kill()));
    api.close();
    rmSync(scratch, { recursive: true, force: true });
  });
  await api.listen();
  writeAgentFolder(agent, api.url, options);
  const env = {
    ...isolatedEnvironment(join(scratch, "home")),
    PI_CODING_AGENT_DIR: agent,
    PI_OFFLINE: "1",
    PI_SKIP_VERSION_CHECK: "1",
    PI_TELEMETRY: "0",
    PI_TELEGRAM_NETWORK_FAMILY: "auto",
    NO_PROXY: "127.0.0.1",
    no_proxy: "127.0.0.1",
  };
  let pings = 0;

  return {
    api,
    agent,
    env,
    scratch,
    run: (...args) => runCommandLine(env, ...args),

    installHost(name) {
      const host = copyHost(join(scratch, name));
      pointAtMock(host);
      return host;
    },

    start(name, host, { runtime, cli, account, mode = "require" } = {}) {
      const cwd = join(scratch, `project-${name}`);
      mkdirSync(cwd, { recursive: true });
      const own = { ...env, MOCK_BOT_API: `${api.url}/${name}`, PI_TELEGRAM_NATIVE: mode };
      started.push(new PiProcess({ name, host, cwd, runtime, cli, account, env: own }));
      return started.at(-1);
    },

    /** Connects a Pi that has no topic yet, and returns the one that it gets. */
    async connect(pi, profile = "") {
      const before = new Set(api.topics);
      await pi.command(`/telegram-connect ${profile}`.trim());
      return eventually(() => {
        const created = [...api.topics].filter((id) => !before.has(id));
        expect(created, pi.notices.join("\n")).toHaveLength(1);
        expect(api.isPolled).toBe(true);
        return created[0];
      });
    },

    /**
     * Waits until the host's log has had no bus event for a while. Under a new leader a follower
     * registers again, sometimes twice, and the host drops a reply whose transport changed mid-turn.
     */
    async settle() {
      const since = Date.now();
      await eventually(() => {
        const log = readFileSync(join(agent, "tmp", "telegram", "logs.jsonl"), "utf8");
        const times = [...log.matchAll(/"at":(\d+),"category":"bus"/g)].map(([, at]) => Number(at));
        expect(Date.now() - Math.max(since, ...times), log).toBeGreaterThan(QUIET_MS);
      });
    },

    /** Writes in a topic, and expects one answer: from that Pi, in that topic. */
    async expectAnswer(pi, topic) {
      const ping = `ping${1000 + ++pings}`;
      const since = api.calls.length;
      api.say(topic, ping);
      await eventually(() => {
        const answers = [...api.callsOf("sendMessage"), ...api.callsOf("sendRichMessage")].flatMap((body) => {
          const from = new RegExp(`(\\w+) answers ${ping}`).exec(JSON.stringify(body))?.[1];
          return from ? [{ from, topic: body.message_thread_id }] : [];
        });
        const others = api.calls.slice(since).filter(({ method }) => !method.startsWith("get"));
        expect(answers, `after ${ping}: ${JSON.stringify(others)}\n`).toEqual([{ from: pi.name, topic }]);
      });
    },
  };
}
