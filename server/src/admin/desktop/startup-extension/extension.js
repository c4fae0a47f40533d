// Separate from the main extension, so that a desktop also starts when that one is replaced or broken.

import GLib from 'gi://GLib';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

const DISPLAY_VARIABLES = ['WAYLAND_DISPLAY', 'DISPLAY', 'XAUTHORITY', 'XDG_SESSION_TYPE'];

function next(emitter, signal) {
    return new Promise(resolve => {
        const id = emitter.connect(signal, () => {
            emitter.disconnect(id);
            resolve();
        });
    });
}

async function prepare() {
    if (Main.layoutManager._startingUp)
        await next(Main.layoutManager, 'startup-complete');
    if (Main.overview.visible) {
        const hidden = next(Main.overview, 'hidden');
        Main.overview.hide();
        await hidden;
    }
    Main.messageTray.getSources().forEach(source => source.destroy());

    const displays = DISPLAY_VARIABLES.map(name => [name, GLib.getenv(name)]).filter(([, value]) => value);
    GLib.file_set_contents(`${GLib.get_user_runtime_dir()}/displays.json`,
        JSON.stringify(Object.fromEntries(displays)));
}

export default class Startup {
    enable() {
        this._prepared ??= prepare().catch(logError);
    }

    disable() {}
}
