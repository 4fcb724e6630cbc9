// How a viewer looks. It fills its element whatever gave that its size, and adds none of its own.

export const STYLE = `
  :host, .stage, canvas { position: absolute; inset: 0; }
  [hidden] { display: none !important; }
  .stage { width: auto; height: auto; padding: 0; border: 0; overflow: hidden; isolation: isolate; background: #000; color: #fff;
    font: 15px/1.4 system-ui, sans-serif; text-align: start; user-select: none; -webkit-user-select: none; outline: none;
    cursor: grab; touch-action: pan-y; }
  .stage.engaged { touch-action: none; }
  .stage:popover-open { position: fixed; }
  .stage:active { cursor: grabbing; }
  .stage:focus-visible:not(.ringless), button:focus-visible { outline: 3px solid #5cc8e6; outline-offset: -3px; }
  .stage.dropping::after { content: ""; position: absolute; inset: 12px; border: 2px dashed; border-radius: 12px;
    pointer-events: none; }
  canvas { z-index: -1; width: 100%; height: 100%; object-fit: contain; pointer-events: none; }
  .label, .notice { position: absolute; box-sizing: border-box; max-width: calc(100% - 24px); border-radius: 8px;
    padding: 6px 10px; background: #0b1218c0; overflow-wrap: anywhere; pointer-events: none; }
  .label { top: 12px; left: 12px; white-space: pre-wrap; font: 12px/1.45 ui-monospace, monospace; }
  .label:empty { display: none; }
  .notice { top: 50%; left: 50%; translate: -50% -50%; width: max-content; padding: 14px 18px; }
  .notice.failure { background: #6e1d1de8; }
  progress { width: 100%; min-width: 12em; accent-color: #5cc8e6; }
  button { border: 0; border-radius: 8px; background: none; color: inherit; font: inherit; cursor: pointer; pointer-events: auto; }
  button:hover { background: #ffffff30; }
  .notice button { margin-top: 10px; padding: 8px 14px; border: 1px solid; }
  .toolbar { position: absolute; right: 12px; bottom: 12px; display: flex; border-radius: 8px; background: #0b1218c0; }
  .toolbar button { width: 44px; height: 44px; padding: 11px; }
  svg { display: block; fill: none; stroke: currentColor; stroke-width: 2; stroke-linecap: round; stroke-linejoin: round; }
`;
