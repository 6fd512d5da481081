# yaml-language-server: $schema=schema.json
# Small invented samples of all five sources. It needs no network, key or model.
# Add `--base-url URL --model NAME` to have your own model write the answers and the edits.
sources:
  code: {kind: swebench, path: samples/code.jsonl, repos: samples/code-repos, clone_url: null}
  tools: {kind: tool_output, path: samples/tool_output.jsonl, license: MIT}
  readme: {kind: readme, path: samples/readmes.jsonl}
  wikipedia: {kind: wikipedia, path: samples/wikipedia.jsonl}
  papers: {kind: papers, path: samples/papers, license: MIT}

# The samples have few groups, so validation and test get larger shares than the usual 0.1.
splits: {validation: 0.2, test: 0.2}

card: {title: spansmith samples, license: mit}
