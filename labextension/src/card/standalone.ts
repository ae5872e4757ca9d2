import { paint } from "./paint";

const scene = document.getElementById("scene");
const card = document.getElementById("card");
if (scene && card) paint(JSON.parse(scene.textContent ?? ""), card);
