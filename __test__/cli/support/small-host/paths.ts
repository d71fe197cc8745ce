export const resolveAgentDir = () => process.env.PI_CODING_AGENT_DIR!;
export const resolveTelegramOwnersPath = () => `${resolveAgentDir()}/small-host/owners.json`;
export const resolveTelegramProfileTempFilePath = (name: string) =>
  `${resolveAgentDir()}/small-host/${name}.json`;
