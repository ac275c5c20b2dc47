const { form, text: input, find, submit, cancel, progress, status, marked, links: table, address } = Object.fromEntries(
  [...document.querySelectorAll("[id]")].map((each) => [each.id, each]),
);

// Strings are appended as text nodes, never parsed as HTML.
function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function anchor(text, url) {
  return /^https?:\/\//i.test(url ?? "") ? Object.assign(element("a", text), { href: url }) : text;
}

function explanation(link) {
  if (link.title) return [link.kb, link.description].filter(Boolean).join(": ");
  return link.score
    ? "The best candidate's score is under the server's threshold, so it is too doubtful to link."
    : "The knowledge base has no candidate.";
}

function show({ text, mentions }) {
  const characters = [...text]; // offsets count code points, as a spread string does
  let done = 0;
  for (const link of mentions) {
    const words = characters.slice(link.start, link.end).join("");
    const mark = Object.assign(element("mark", anchor(words, link.url)), { title: link.title ?? "NOT_FOUND" });
    mark.classList.toggle("missing", !link.title);
    marked.append(characters.slice(done, link.start).join(""), mark);
    done = link.end;
    const others = link.alternatives
      .filter((each) => each.title !== link.title)
      .map((each) => element("div", anchor(each.title, each.url), ` ${each.score.toFixed(2)}`));
    const entity = [anchor(mark.title, link.url), element("small", explanation(link))];
    const cells = [[words], entity, [link.score.toFixed(2)], others];
    table.tBodies[0].append(element("tr", ...cells.map((cell) => element("td", ...cell))));
  }
  marked.append(characters.slice(done).join(""));
  table.hidden = !mentions.length;
  return mentions.length
    ? `${mentions.filter((link) => link.title).length} of ${mentions.length} mentions linked`
    : "Found no mention. To link other words, put them in [[double brackets]].";
}

async function* linesOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines;
  }
}

// The server sends lines of JSON: its progress, then the linked document or why it failed.
async function ask(text, signal) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, signal };
  const body = JSON.stringify({ text: text.toWellFormed() });
  const response = await fetch(`page/link?find=${find.value}`, { ...request, body });
  if (!response.ok) {
    const refusal = await response.json().catch(() => null);
    const failure = `the server failed with status ${response.status}; see its log`;
    return { detail: typeof refusal?.detail === "string" ? refusal.detail : failure };
  }
  for await (const line of linesOf(response)) {
    const answer = JSON.parse(line);
    if (!("progress" in answer)) return answer;
    progress.hidden = false;
    progress.value = answer.progress;
    status.textContent = `Linking… about ${Math.round(100 * answer.progress)}%`;
  }
  throw new Error("the answer broke off");
}

function report(message, failed = false) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const request = new AbortController();
  cancel.onclick = () => request.abort();
  submit.disabled = table.hidden = true;
  cancel.hidden = false;
  report("Linking…");
  marked.replaceChildren();
  table.tBodies[0].replaceChildren();
  const answer = await ask(input.value, request.signal).catch(() => ({
    detail: "the server did not answer; check that `genel serve` is running, and see its log",
  }));
  submit.disabled = false;
  cancel.hidden = progress.hidden = true;
  if (request.signal.aborted) report("Cancelled.");
  else if (answer.detail) report(`Could not link: ${answer.detail}`, true);
  else report(show(answer));
});

address.textContent = new URL("link", location.href);
find.value = (await (await fetch("health")).json()).find;
