// One tool-calling turn, on the library as its caller loaded it.
exports.runTurn = async ({ createCopilotClientPool }) => {
  const pool = await createCopilotClientPool();
  try {
    const { text } = await pool.runTurn({
      model: JSON.parse(process.env.MODEL),
      prompt: "Count.",
      tools: [{ name: "count_letter", execute: (_, { word }) => `${word.length} letters` }],
    });
    return text;
  } finally {
    await pool.dispose();
  }
};
