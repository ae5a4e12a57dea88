import { render } from "preact";

render(<h1>Airlock</h1>, document.body);
