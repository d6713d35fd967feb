const compiled = new Map<string, Promise<WebAssembly.Module>>();

async function compile(url: string): Promise<WebAssembly.Module> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: ${response.status} ${response.statusText}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

/** Each module is fetched once, unless that fails. */
export function download(url: string): Promise<WebAssembly.Module> {
  const module = compiled.get(url) ?? compile(url);
  compiled.set(url, module);
  module.catch(() => compiled.delete(url));
  return module;
}
