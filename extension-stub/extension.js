import {Extension} from 'resource:///org/gnome/shell/extensions/extension.js';
import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {answer} from './answers.js';
import {loadLibrary} from './library.js';
import {cancelIfUnwanted} from './pickers.js';
import {Ui} from './ui/ui.js';

// The extension declares the unlock-dialog mode so that a lock does not disable it: the plugin keeps
// its state, and refuses all work until the screen is unlocked.
export default class AgentBridge extends Extension {
    async enable() {
        const attempt = Symbol();
        this._attempt = attempt;
        const library = await loadLibrary(this.path);
        if (this._attempt !== attempt)
            return;

        const settings = this.getSettings();
        const ui = new Ui(this, settings, control => library.user_did(control));
        const ask = (question, argument) => answer(question, argument, ui, this);
        if (!library.attach(global.display, settings, ask)) {
            ui.destroy();
            throw new Error('The plugin could not attach to mutter; the journal says why.');
        }
        this._ui = ui;
        this._library = library;
        Main.sessionMode.connectObject('updated', () => library.session_changed(), this);
        Main.uiGroup.connectObject('child-added', (_, actor) => cancelIfUnwanted(actor, library.refuses_picker), this);
        Main.screenShield?.connectObject('locked-changed', () => library.session_changed(), this);
    }

    disable() {
        this._attempt = null;
        Main.sessionMode.disconnectObject(this);
        Main.uiGroup.disconnectObject(this);
        Main.screenShield?.disconnectObject(this);
        this._library?.detach();
        this._library = null;
        this._ui?.destroy();
        this._ui = null;
    }
}
