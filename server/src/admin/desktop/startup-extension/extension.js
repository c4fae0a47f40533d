// Separate from the main extension, so that a desktop also starts when that one is replaced or broken.

import Gio from 'gi://Gio';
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

// Qt 5 usually fails to join the accessibility bus unless its address is on the X root window.
async function announceAccessibilityBus() {
    const reply = await Gio.DBus.session.call('org.a11y.Bus', '/org/a11y/bus', 'org.a11y.Bus', 'GetAddress',
        null, null, Gio.DBusCallFlags.NONE, -1, null);
    const display = GLib.getenv('GNOME_SETUP_DISPLAY');
    const property = ['-format', 'AT_SPI_BUS', '8s', '-set', 'AT_SPI_BUS', ...reply.deepUnpack()];
    const xprop = Gio.Subprocess.new(['xprop', '-display', display, '-root', ...property], Gio.SubprocessFlags.NONE);
    await new Promise(resolve => xprop.wait_async(null, resolve));
}

// A full session has its settings daemon prepare Xwayland, and holds back the first app until then.
function prepareEachXwayland() {
    const startServices = Main.wm._startX11Services.bind(Main.wm);
    Main.wm._startX11Services = async task => {
        await announceAccessibilityBus().catch(error => console.log(`Qt 5 may offer no tree: ${error.message}`));
        await startServices(task);
    };
}

async function prepare() {
    prepareEachXwayland();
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
