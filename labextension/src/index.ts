import cardPlugin from "./card/plugin";
import labPlugins from "./lab";

export default [cardPlugin, ...labPlugins];
