import "./card/index.css";
import "./lab.css";
