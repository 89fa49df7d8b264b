// Runs models in Chromium for chromium.py: a JSON request a line on standard input, an answer a line on standard output.
// Usage: node driver.mjs PACKAGES_FOLDER CHROMIUM
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import path from 'node:path';
import { createInterface } from 'node:readline';

const [packages, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(path.join(packages, 'package.json'))('playwright-core');

const FLAGS = [
  '--enable-unsafe-webgpu',
  '--js-flags=--liftoff-only', // Optimizing the runtime's WebAssembly costs more than these short runs win back.
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];
const CONTENT_TYPES = { '.mjs': 'text/javascript', '.wasm': 'application/wasm' };

let modelPath;

function fileAt(url) {
  if (url === '/model') return modelPath;
  if (['/page.mjs', '/webnn_stand_in.mjs'].includes(url)) return new URL(url.slice(1), import.meta.url);
  return path.join(packages, 'node_modules/onnxruntime-web/dist', path.basename(url));
}

function serve({ url }, response) {
  response.setHeader('Cache-Control', 'no-store');
  if (url === '/') return response.setHeader('Content-Type', 'text/html').end('<!doctype html>');
  response.setHeader('Content-Type', CONTENT_TYPES[path.extname(url)] ?? 'application/octet-stream');
  createReadStream(fileAt(url))
    .on('error', () => response.writeHead(404).end())
    .pipe(response);
}

const server = createServer(serve);
await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
const browser = await chromium.launch({ executablePath, args: FLAGS });
const pages = new Map();

async function openPage(build) {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  await page.evaluate(async (name) => (await import('/page.mjs')).start(name), build);
  return page;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { build, action, model, argument } = JSON.parse(line);
  modelPath = model;
  if (!pages.has(build)) pages.set(build, await openPage(build));
  const call = async ([name, value]) => (await import('/page.mjs'))[name](value);
  const answer = await pages.get(build).evaluate(call, [action, argument]);
  if (answer.stuck) {
    await pages.get(build).close();
    pages.delete(build);
  }
  console.log(JSON.stringify(answer));
}
await browser.close();
server.close();
