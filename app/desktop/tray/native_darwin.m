//go:build cgo

#import <Cocoa/Cocoa.h>

extern void airlockBeginTray(void);

// AppKit works only on the main thread. Its queue is first served by the run
// loop, after Wails has made the app a regular one with a Dock icon.
void airlockEnterMenuBar(void) {
	dispatch_async(dispatch_get_main_queue(), ^{
		[NSApp setActivationPolicy:NSApplicationActivationPolicyAccessory];
		airlockBeginTray();
	});
}
