// The user's side of the bridge. It draws what the plugin says (mutter-plugin/src/presence.rs) and
// reports what the user does (mutter-plugin/src/human); it decides nothing.

import GLib from 'gi://GLib';
import Meta from 'gi://Meta';
import Shell from 'gi://Shell';

import * as Main from 'resource:///org/gnome/shell/ui/main.js';

import {Indicator} from './indicator.js';
import {Overlay} from './overlay.js';
import {openQuestion} from './question.js';
import {describeShortcut} from './words.js';

const SHORTCUT = 'stop-shortcut';

const now = () => GLib.get_monotonic_time() / 1000;

export class Ui {
    constructor(extension, settings, userDid) {
        this._settings = settings;
        this._userDid = userDid;
        this._indicator = new Indicator(extension.path, userDid);
        // First in its box, so that it grows without moving its neighbours.
        Main.panel.addToStatusArea(extension.uuid, this._indicator, 0, 'right');
        // As it exits, the shell destroys its widgets before we hear of that.
        this._indicator.connect('destroy', () => (this._indicator = null));
        this._overlay = new Overlay();
        const flags = Meta.KeyBindingFlags.NON_MASKABLE | Meta.KeyBindingFlags.IGNORE_AUTOREPEAT;
        Main.wm.addKeybinding(SHORTCUT, settings, flags, Shell.ActionMode.ALL, () => userDid('stop'));
    }

    get isOpen() {
        return Boolean(this._question || this._indicator?.menu.isOpen);
    }

    get indicatorPlace() {
        if (!this._indicator?.mapped)
            return null;
        const place = [...this._indicator.get_transformed_position(), ...this._indicator.get_transformed_size()];
        const [x, y, width, height] = place.map(Math.round);
        return place.every(Number.isFinite) ? {x, y, width, height} : null;
    }

    show(view) {
        this._view = {...view, activeUntil: now() + view.active_ms, countdownUntil: now() + view.countdown_ms};
        this._draw();
    }

    // Draws again when what is shown runs out, so nothing stays on screen if no more news comes.
    _draw() {
        this._cancelTimer();
        if (!this._indicator)
            return;
        const view = this._view;
        const [activeFor, countdown] = [view.activeUntil - now(), view.countdownUntil - now()];
        const hidden = Main.sessionMode.isLocked;
        const shown = {
            ...view,
            hidden,
            active: !hidden && !view.stopped_by && (activeFor > 0 || countdown > 0),
            secondsLeft: Math.max(0, Math.ceil(countdown / 1000)),
            shortcut: describeShortcut(this._settings.get_strv(SHORTCUT)[0]),
        };
        this._indicator.update(shown);
        this._overlay.update(shown);
        if (shown.active) {
            const pause = countdown > 0 ? countdown % 1000 : activeFor;
            this._timer = GLib.timeout_add(GLib.PRIORITY_DEFAULT, Math.ceil(pause) + 1, () => {
                this._timer = null;
                this._draw();
                return GLib.SOURCE_REMOVE;
            });
        }
    }

    _cancelTimer() {
        if (this._timer)
            GLib.source_remove(this._timer);
        this._timer = null;
    }

    openQuestion(question) {
        this._question = this._indicator && openQuestion(question, this._userDid);
        return Boolean(this._question);
    }

    closeQuestion() {
        if (this._indicator)
            this._question?.close();
        this._question = null;
    }

    destroy() {
        Main.wm.removeKeybinding(SHORTCUT);
        this._cancelTimer();
        this.closeQuestion();
        this._overlay.destroy();
        this._indicator?.destroy();
    }
}
