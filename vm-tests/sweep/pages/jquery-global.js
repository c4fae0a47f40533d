// jQuery UI's bundle looks for jQuery among the globals.

import jQuery from 'jquery';

window.jQuery = jQuery;
export default jQuery;
