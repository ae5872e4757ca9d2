// The default ids are hashes of absolute paths, so every checkout would build a different bundle.
module.exports = { optimization: { moduleIds: "natural", chunkIds: "natural" } };
