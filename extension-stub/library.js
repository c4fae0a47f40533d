// Loads the Rust plugin that was built for the running mutter.

import GLib from 'gi://GLib';

import * as Config from 'resource:///org/gnome/shell/misc/config.js';

const RUNNING_API = Number(Config.LIBMUTTER_API_VERSION);
const SHELL_VERSION = parseInt(Config.PACKAGE_VERSION);
const ADVICE = `Install the build for GNOME ${SHELL_VERSION}, then log in again.`;

async function typelibRepository() {
    // Both versions can be installed, and only the one that GJS itself uses is safe to load.
    if (SHELL_VERSION >= 49)
        return (await import('gi://GIRepository?version=3.0')).default.Repository.dup_default();
    return (await import('gi://GIRepository?version=2.0')).default.Repository;
}

/**
 * @param {string} extensionPath - the extension's folder
 * @returns {Promise<object>} the library's exports
 */
export async function loadLibrary(extensionPath) {
    const folder = `${extensionPath}/lib/mutter-${RUNNING_API}`;
    if (!GLib.file_test(`${folder}/libagentbridge.so`, GLib.FileTest.EXISTS))
        throw new Error(`The plugin was built for another mutter: there is no ${folder}. ${ADVICE}`);

    const repository = await typelibRepository();
    repository.prepend_search_path(folder);
    repository.prepend_library_path(folder);

    let library, builtFor;
    try {
        // From GNOME 49, calling into a library that has failed to load crashes the shell.
        if (SHELL_VERSION >= 49 && !repository.require('AgentBridge', '3', 0).symbol('agent_bridge_mutter_api')[0])
            throw new Error('its symbols do not resolve');
        library = (await import('gi://AgentBridge?version=3')).default;
        builtFor = library.mutter_api();
    } catch (error) {
        throw new Error(`The plugin in ${folder} does not load, and may be built for another mutter: ` +
            `${error.message}. ${ADVICE}`, {cause: error});
    }
    if (builtFor !== RUNNING_API)
        throw new Error(`The plugin was built for another mutter: ${builtFor}, not ${RUNNING_API}. ${ADVICE}`);
    return library;
}
