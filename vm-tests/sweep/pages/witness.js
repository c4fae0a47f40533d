// Records what each control of a gallery receives, and answers the sweep's questions about it.
// A control is the element with its name in `data-control`, so the browser's own event target says which it is.

const controls = new Map();
let events = [];

function record(type, control) {
    events.push({type, control});
}

/**
 * Declares a control, and gives the functions that its component's callbacks are to call.
 * `values` are what the sweep may set it to, and `via` the controls that must be clicked before it shows.
 * A `quiet` control has no callback for a click. Choosing one of a `group` unchooses the others.
 */
export function declare(name, kind, {value = null, values = [], via = [], quiet = false, group = null} = {}) {
    if (!controls.has(name))
        controls.set(name, {id: name, name, kind, value, values, via, quiet, group});
    const control = controls.get(name);
    return {
        name,
        mark: {'data-control': name},
        activated: () => record('activate', name),
        committed(newValue) {
            if (String(newValue) !== control.value)
                record('change', name);
            control.value = String(newValue);
        },
        toggled(isOn) {
            this.activated();
            this.committed(isOn);
        },
    };
}

export const checkable = (name, kind, isOn = false) =>
    declare(name, kind, {value: String(isOn), values: ['true', 'false']});

export const settable = (name, kind, value, values) =>
    declare(name, kind, {value: String(value), values: values.map(String), quiet: true});

export const choice = (name, kind, group, isChosen = false) =>
    declare(name, kind, {group, value: String(isChosen)});

/** For a group's callback, which names the member that is now chosen. */
export function chose(name) {
    const {group} = controls.get(name);
    for (const control of controls.values()) {
        if (control.group === group)
            control.value = String(control.name === name);
    }
    record('activate', name);
}

/** For a form's submit event, which no action of the sweep should cause. */
export function submitted(event) {
    event.preventDefault();
    record('activate', "the form's submission");
}

function describe({id, name, kind, value, values, via, quiet, group}) {
    const isChosenAlready = group !== null && value === 'true';
    return {id, name, kind, value, values, via, answers_click: !quiet && !isChosenAlready};
}

const nextFrame = () => new Promise(resolve => {
    requestAnimationFrame(resolve);
});

async function post(path, body) {
    const response = await fetch(path, {method: 'POST', body: JSON.stringify(body)});
    return response.json();
}

/** Starts answering. `popups` is a selector for whatever the library has open above the page. */
export async function serve(popups) {
    window.addEventListener('pointerdown', event => {
        const control = event.target.closest('[data-control]');
        if (event.isTrusted && control)
            record('press', control.dataset.control);
    }, true);

    const answers = {
        controls: () => [...controls.values()].map(describe),
        control: id => describe(controls.get(id)),
        has_popup: () => [...document.querySelectorAll(popups)].some(popup => popup.checkVisibility()),
        async events() {
            await nextFrame();
            return events;
        },
        forget() {
            // An edit that an earlier action left uncommitted must not count against the next one.
            if (!answers.has_popup())
                document.activeElement.blur();
            events = [];
        },
    };
    await nextFrame();
    for (let answer = null; ;) {
        const [question, ...details] = await post('/answer', answer);
        answer = await answers[question](...details) ?? null;
    }
}
