// The shell's pickers for a colour and for an area, which an app such as an eyedropper can ask for.

/**
 * Cancels a picker before it takes the keyboard and pointer. The shell does not export their classes, so one is
 * known by the method that opens it, and that is replaced on this one picker.
 *
 * @param {Clutter.Actor} actor - something that has just been added to the shell's UI
 * @param {function(): boolean} isUnwanted - whether a picker that opens now is to be cancelled
 */
export function cancelIfUnwanted(actor, isUnwanted) {
    const opener = ['pickAsync', 'selectAsync'].find(name => name in actor);
    if (!opener || !isUnwanted())
        return;

    actor[opener] = () => {
        actor._previewCursor?.destroy();
        actor.destroy();
        return Promise.resolve(null);
    };
}
