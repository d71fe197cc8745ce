/** How a running Pi comes to use a change. Whatever would cost a topic says so. */
export const ADVICE = {
  reload: [
    "Type /reload in each running Pi for this to take effect. That keeps its Telegram topic.",
    "/reload disconnects a named profile, so follow it with /telegram-connect <profile> if you use one.",
  ],
  restart: [
    "A running Pi goes on as it is until its next start, and there is no hurry: /reload is not enough here.",
    'Quitting Pi deletes its Telegram topic, unless you first turn off "Thread cleanup" in the Settings of the',
    "bot (threads.automaticCleanup in telegram.json).",
  ],
};
