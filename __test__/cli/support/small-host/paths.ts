const agent: string = process.env.PI_CODING_AGENT_DIR!;

export const resolveAgentDir = () => agent;
export const resolveTelegramOwnersPath = () => `${agent}/small-host/owners.json`;
export const resolveTelegramProfileTempFilePath = (name: string) => `${agent}/small-host/${name}.json`;
