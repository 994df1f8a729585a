// The page's entry point.

import { render } from "preact";
import { App } from "./app/App";
import "./styles/index.css";

const root = document.getElementById("app");
if (root) render(<App />, root);
