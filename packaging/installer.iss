; For Inno Setup. build.py runs it, and passes Version.
[Setup]
AppName=AV Viewer
AppVersion={#Version}
DefaultDirName={autopf}\AV Viewer
; Clinic computers rarely grant administrator rights.
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
DisableProgramGroupPage=yes
ChangesAssociations=yes
LicenseFile=..\LICENSE
OutputDir=..\dist
OutputBaseFilename=avviewer-{#Version}-setup
UninstallDisplayIcon={app}\AV Viewer.exe

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\dist\avviewer\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\AV Viewer"; Filename: "{app}\AV Viewer.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.avstudy"; ValueType: string; ValueData: "AVViewer.Study"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\AVViewer.Study"; ValueType: string; ValueData: "AV Viewer study"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\AVViewer.Study\DefaultIcon"; ValueType: string; ValueData: "{app}\AV Viewer.exe,0"
Root: HKA; Subkey: "Software\Classes\AVViewer.Study\shell\open\command"; ValueType: string; ValueData: """{app}\AV Viewer.exe"" ""%1"""; Flags: uninsdeletekey

[Run]
Filename: "{app}\AV Viewer.exe"; Description: "Start AV Viewer"; Flags: nowait postinstall skipifsilent
