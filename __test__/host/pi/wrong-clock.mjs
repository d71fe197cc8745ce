// Preloaded into Pi. Each SIGUSR2 puts its clock an hour ahead, or sets it right again.
const trueNow = Date.now;
let isAhead = false;
Date.now = () => trueNow() + (isAhead ? 3_600_000 : 0);
process.on("SIGUSR2", () => (isAhead = !isAhead));
