/* The texts that a guest can shape: its mounts, routes, sockets and sudoers, and a VMM's arguments.
 */
#include "audit/setup/inspection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	autofree char *text = xstrndup((const char *)data, size);
	scoped(mount_table_free) struct mount_table host = { 0 };
	scoped(file_views_free) file_views views = { 0 };
	scoped(listeners_free) listener_list listeners = { 0 };
	scoped(string_list_free) string_list words = { 0 }, sockets = { 0 }, names = { 0 };
	scoped(vmm_devices_free) struct vmm_devices devices = { 0 };
	autovec route_list routes = { 0 };
	struct file_view *view = *vec_push(&views) = xnew(struct file_view);

	mount_table_parse("1 0 8:1 / / rw - ext4 disk rw\n", &host);
	mount_table_parse(text, &view->table);
	shares_find(view, &host, &(struct territory){ (char[]){ "/home/user" } });
	vec_each(share, &view->shares)
		if (share_is_hosts(share) && !share->top->host)
			abort();
	routes_parse(text, &routes);
	routes_reach(&routes, &in6addr_loopback);
	interfaces_lead_out(text);
	unix_listeners_parse(text, &listeners);
	inet_listeners_parse(text, &listeners);
	sudo_names(text, text, 1000, &(gid_list){ 0 }, &names);
	if (!names.count && (sudoers_grant(text, &names) || doas_grant(text, &names)))
		abort();
	string_list_add(&names, "ann");
	sudoers_grant(text, &names);
	doas_grant(text, &names);
	for (char *rest = text, *word; (word = strsep(&rest, " \n"));)
		string_list_add(&words, word);
	vmm_devices_parse(&words, 1, &devices, &sockets);
	return 0;
}
