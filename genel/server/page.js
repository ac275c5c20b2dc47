const [form, input, note, marked, table] = ["form", "text", "status", "marked", "links"].map(
  (id) => document.getElementById(id),
);

// Strings are appended as text nodes, never parsed as HTML.
function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

function anchor(text, url) {
  return /^https?:\/\//i.test(url ?? "") ? Object.assign(element("a", text), { href: url.replaceAll("?", wiki(url)) }) : text;
}

// A question mark in a Wikipedia title is no query.
function wiki(url) {
  return url.startsWith("http://en.wikipedia.org/wiki/") ? "%3F" : "?";
}

// Offsets count code points, as a spread string does.
function documentOf(source) {
  const pieces = source.split(/\[\[(?!\[)(.*?)\]\]/s);
  const mentions = [];
  let length = 0;
  pieces.forEach((piece, place) => {
    const start = length;
    length += [...piece].length;
    if (place % 2) mentions.push({ start, end: length });
  });
  return { text: pieces.join(""), mentions: mentions.length ? mentions : null };
}

function show({ text, mentions }) {
  const characters = [...text];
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
    const cells = [[words], [anchor(mark.title, link.url)], [link.score.toFixed(2)], others];
    table.tBodies[0].append(element("tr", ...cells.map((cell) => element("td", ...cell))));
  }
  marked.append(characters.slice(done).join(""));
  table.hidden = !mentions.length;
  note.textContent = `${mentions.filter((link) => link.title).length} of ${mentions.length} mentions linked`;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = table.hidden = true;
  note.textContent = "Linking…";
  marked.replaceChildren();
  table.tBodies[0].replaceChildren();
  try {
    const body = JSON.stringify(documentOf(input.value));
    const response = await fetch("link", { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (response.status === 413) throw new Error("the text is too long");
    const answer = await response.json();
    if (!response.ok) throw new Error(answer.detail[0]?.msg ?? answer.detail);
    show(answer);
  } catch (error) {
    note.textContent = `Could not link: ${error.message}`;
  }
  button.disabled = false;
});
